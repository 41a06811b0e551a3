"""The routes under `/api/v1`, a file for each subject. `guard` stands before all of them but the mailed `links`."""
