"""Works out the verdict on every claim, by comparing recorded test results with the repository as it is now."""
