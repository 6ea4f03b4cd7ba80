# A small project with one real fault: prices.json names "tea" twice.
entry_points:
  - path: .
    checks:
      - hygiene: {plugin: hygiene}
      - syntax: {plugin: syntax}
      - secrets: {plugin: secrets}
      - shell:
          command: sh -n total.sh && sh -n test.sh
          files: ["*.sh"]
      - test:
          command: sh test.sh
          needs: [shell]
