with: {exceptions: [OSError]}
