import sys
from argparse import ArgumentParser, Namespace
from getpass import getpass

from medassist.cli.options import add_folder_options
from medassist.errors import MedAssistError
from medassist.locations import home_folder
from medassist.serving.users import Users

_ACTIONS = {
    "add": "add a login; the password is asked for, or read from standard input",
    "password": "change a password, which logs the user out",
    "remove": "remove a login; the reports that it signed stay",
    "list": "print the names",
}
_LAST_USER = "That was the last user. From the next start, anybody on this machine can open every case."


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for action, summary in _ACTIONS.items():
        subparser = actions.add_parser(action, help=summary, description=summary)
        if action != "list":
            subparser.add_argument("name", help="as it appears under a signed report")
        add_folder_options(subparser)


def run(arguments: Namespace) -> int:
    users = Users(home_folder(arguments.home))
    match arguments.action:
        case "add":
            users.add(arguments.name, _new_password())
            print(f"Added {arguments.name}.")
            if len(users.hashes()) == 1:
                print("From now on, a server on this home asks for a login.")
        case "password":
            users.set_password(arguments.name, _new_password())
            print(f"Changed the password of {arguments.name}.")
        case "remove":
            users.remove(arguments.name)
            print(f"Removed {arguments.name}.")
            if not users.hashes():
                print(_LAST_USER, file=sys.stderr)
        case "list":
            for name in sorted(users.hashes()):
                print(name)
    return 0


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("Password: ")
    if getpass("Again: ") != password:
        raise MedAssistError("The two passwords differ.")
    return password
