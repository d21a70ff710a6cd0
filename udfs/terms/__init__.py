"""Term search inside executors: words, misspellings and mentions."""
