"""What every command does alike: it refuses a repeated value, sorts its help, and ends quietly in a pipe."""

import os
import sys
from collections import Counter
from typing import Any

from typer import Exit
from typer.core import TyperCommand, TyperOption

from bagofcolors import UsageError

CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended; never 0, since work was cut short


class BocCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of a flag that takes one value, the parser would keep the last and say nothing."""
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for flag, times in Counter(given).items():
            if times > 1 and isinstance(flag, TyperOption) and not (flag.multiple or ctx.resilient_parsing):
                names = " or ".join(flag.opts + flag.secondary_opts)
                if flag.secondary_opts or not flag.is_flag:
                    raise UsageError(f"{names} was given {times} times, but takes one value; give it once.")
        return super().parse_args(ctx, args)

    def get_short_help_str(self, limit: int = 0) -> str:
        """The whole first sentence, which the list of commands then wraps and does not cut."""
        return super().get_short_help_str(sys.maxsize)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Typer's plain help ignores the sections that flags name."""
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for one in self.get_params(ctx):
            if not (record := one.get_help_record(ctx)):
                continue
            if isinstance(one, TyperOption):
                sections.setdefault(one.rich_help_panel or "Options", []).append(record)
            else:  # without its type in Python
                sections["Arguments"].append((one.metavar or record[0], record[1]))
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits
            raise Exit(CLOSED_PIPE) from None
