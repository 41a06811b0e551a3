# The least that installs: a fleet in shadow mode, with the bundled Redis and generated tokens.
desk:
  url: https://mesa.example.org
secrets:
  deskToken: {existingSecret: kleefleet}
