"""A desk and small services to practise on, for the demo and the tests."""
