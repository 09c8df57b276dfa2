"""`webcrawl serve`: a mirror over http on loopback."""

import sys
from contextlib import suppress
from pathlib import Path

from webcrawl.commands.parser import Parser
from webcrawl.messages.errors import Exit
from webcrawl.mirror.serving.server import DEFAULT_PORT, host_name, listen, mirror_folder


def main(words: list[str]) -> Exit:
    parser = Parser(prog="webcrawl serve", description="Serve a mirror on this machine only.")
    parser.add_argument("out", type=Path, metavar="OUT", help="The mirror's folder.")
    parser.add_argument("--port", type=int, help=f"Default: {DEFAULT_PORT}, or any free port if that is taken.")
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        type=host_name,
        metavar="NAME",
        help="Also answer to this host name, as behind a tunnel or a reverse proxy. May be repeated.",
    )
    parsed = parser.parse_args(words)
    folder = mirror_folder(parsed.out)
    with listen(folder, parsed.port, parsed.allow_host) as server, suppress(KeyboardInterrupt):
        print(f"Serving {folder} at http://127.0.0.1:{server.server_port}/ (Ctrl-C stops)", file=sys.stderr, flush=True)
        server.serve_forever()
    return Exit.COMPLETE
