"""What a program of a tool gets from the operating system: a `process`, a `sandbox` and a `scratch` folder."""
