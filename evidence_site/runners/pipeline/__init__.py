"""The steps shared by all test tools: start it, parse its report, find each case's file, and correct it."""
