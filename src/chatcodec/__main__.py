"""`python -m chatcodec` is the `chatcodec` command."""

from chatcodec.cli import main

if __name__ == "__main__":
    main(prog_name="chatcodec")
