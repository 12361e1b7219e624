"""Moving every conversation of one store into another. `chatcodec.migrate` is `run.migrate`."""
