"""The `chatcodec` command as a process of its own, which is also `python -m chatcodec`."""

import gc


def run() -> None:
    # Parsed JSON has no cycles, and looking for them takes a fifth of the time on a large document.
    # Set this early, it also spares the imports.
    gc.set_threshold(100_000)
    from chatcodec.cli import main

    try:
        main(prog_name="chatcodec")
    finally:
        # Or Python walks every module's objects on its way out, several times.
        gc.freeze()


if __name__ == "__main__":
    run()
