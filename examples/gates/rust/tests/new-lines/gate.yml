with: {phrases: [For Now]}
