"""The one place where anything is run. A request goes from `server` through `invocations` to the `gate`."""
