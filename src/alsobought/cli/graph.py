"""The `graph` commands."""

import click

COMMANDS: list[click.Command] = []
