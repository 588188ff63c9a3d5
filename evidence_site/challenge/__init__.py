"""`challenge`: breaks a claim's code in a scratch copy, and sees whether its tests notice."""
