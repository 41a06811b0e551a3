"""`kleefleet drill`: a fleet works the practice desk while its processes are killed and the desk misbehaves."""
