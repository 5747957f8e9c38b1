"""The frozen values that every other part works on. Nothing here touches a file."""
