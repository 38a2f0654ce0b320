"""The reference names all that the product has, and nothing that it lacks."""

import json
import re
import shutil

import pytest

from docs.pages import DOCS, LINK, PAGES, prose, sections
from harness import HOME

REFERENCE = sections(DOCS / "reference.md")
OWN_MODULES = REFERENCE["skylooms-modules"].split("###")[0]
LUALIB = HOME / "lualib"
LUA_FILES = [file for folder in ("lualib", "services", "framework") for file in (HOME / folder).rglob("*.lua")]
FIELD = r"^---@field (?!package |private )(?:public )?([a-z]\w*)"
METHOD = r"(?<!---@package\n)(?<!---@private\n)^function {}:([a-z]\w*)"
TABLE = re.compile(r"^(\|.*)\n\|[-:|]+\n((?:\|.*\n)+)", re.M)


def rows(text):
    return [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("| `")]


def code(text):
    return re.findall(r"`([^`]+)`", text)


def words(text):
    return set(re.findall(r"\w+", " ".join(code(text))))


def first_column(text):
    return {name for row in rows(text) for name in code(row[0])}


def described(section):
    """For each name in a table's first column, the text that its row links to."""
    return {
        name: "\n".join(sections(DOCS / file)[anchor] for _, file, anchor in LINK.findall(row[1]))
        for row in rows(section)
        for name in code(row[0])
    }


def source(*folders):
    files = (file for folder in folders for file in (HOME / folder).rglob("*") if file.suffix in (".cpp", ".lua"))
    return "\n".join(file.read_text() for file in files)


def public_modules():
    return {
        re.match(r"(?:---@meta (\S+))?", file.read_text())[1]
        or ".".join(file.relative_to(LUALIB).with_suffix("").parts).removesuffix(".init"): file
        for file in LUALIB.rglob("*.lua")
    }


def annotated_classes(*files):
    """The public fields and methods of each class that the files annotate."""
    classes = {}
    for text in (file.read_text() for file in files):
        for name, body, local in re.findall(r"^---@class ([\w.]+).*\n((?:---.*\n)*)(?:local (\w+) =)?", text, re.M):
            classes[name] = set(re.findall(FIELD, body, re.M)) | set(re.findall(METHOD.format(local), text, re.M))
    return {name: members for name, members in classes.items() if ".internal." not in name}


def own_classes():
    """The members of each public class of `skyloom.*`, and the text that describes it."""
    everywhere = annotated_classes(*LUA_FILES)
    texts = described(REFERENCE["objects"])
    for module, text in described(OWN_MODULES).items():
        texts |= dict.fromkeys(annotated_classes(public_modules()[module]), text)
    return {name: (everywhere[name], text) for name, text in texts.items()}


@pytest.fixture
def members(skyloom):
    """What each public module holds when a node has loaded it."""
    skyloom.write("config.lua", 'start = "main"')
    skyloom.write("main.lua", "")
    skyloom.write("modules.txt", "\n".join(public_modules()))
    shutil.copy(HOME / "tests/docs/support/list_members.lua", skyloom.folder / "list_test.lua")
    run = skyloom.run("test", "list_test.lua")
    assert run.exit_status() == 0, run.log()
    found = json.loads((skyloom.folder / "members.json").read_text())
    return {module: {name for name in names if not name.startswith("_")} for module, names in found.items()}


def test_every_member_of_every_public_module_is_described(members):
    texts = described(OWN_MODULES + REFERENCE["skynets-modules"])
    assert set(texts) == set(members)

    # These add to the table `skynet`.
    texts["skynet"] = texts["skynet.manager"] = texts["skynet"] + texts["skynet.manager"] + texts["skynet.queue"]
    assert [f"{module}.{name}" for module in members for name in members[module] - words(texts[module])] == []

    for module, cell in rows(OWN_MODULES):
        [name] = code(module)
        methods = set().union(*annotated_classes(public_modules()[name]).values())
        assert members[name] <= words(cell) <= members[name] | methods, f"the row of {name} in reference.md"


def test_every_function_that_a_page_calls_exists(members):
    by_last_name = {"skynet": set(members["skynet.manager"])}
    for module, names in members.items():
        by_last_name.setdefault(module.split(".")[-1], set()).update(names)
    calls = {
        call
        for page in PAGES
        for piece in code(prose(page))
        for call in re.findall(r"(?<![\w./])(\w+)\.(\w+)(?=\(| [\"{])", piece)
    }
    assert [f"{owner}.{name}" for owner, name in calls if name not in by_last_name.get(owner, {name})] == []


def test_every_function_in_the_tables_of_skynets_api_exists(members):
    known = set().union(*members.values(), *annotated_classes(*LUA_FILES).values())
    known |= {module.split(".")[-1] for module in members}  # some modules are functions
    listed = set()
    for head, body in TABLE.findall((DOCS / "skynet-reference.md").read_text()):
        for column in (number for number, title in enumerate(head.split("|")) if title in (" Function ", " Call ")):
            pieces = (piece for line in body.splitlines() for piece in code(line.split("|")[column]))
            listed |= {re.match(r"(?:\w+[.:])?(\w*)", piece)[1] for piece in pieces}
    assert listed - known == {"SERVICE_NAME", "SERVICE_PATH"}


def test_every_option_and_method_of_skylooms_own_api_is_described():
    missing = {name: names - words(text) for name, (names, text) in own_classes().items()}
    assert {name: names for name, names in missing.items() if names} == {}


def test_every_option_and_method_that_is_described_exists():
    classes = own_classes().values()
    for head, body in {table for _, text in classes for table in TABLE.findall(text)}:
        pieces = first_column(body)
        listed = {method for piece in pieces for method in re.findall(r"^\w+:(\w+)", piece)}
        if re.match(r"\| (Option|Setting|Hook|Field|Filter|Of `|In `)", head):
            listed |= {name for piece in pieces for name in re.findall(r"^\w+(?=\(|$)", piece)}
        assert listed - set().union(*(names for names, text in classes if body in text)) == set(), head


def test_every_command_is_listed_with_its_flags(skyloom):
    def commands_under(*path):
        run = skyloom.run(*path, "--help")
        assert run.exit_status() == 0
        options, _, subcommands = run.log().partition("Subcommands:")
        if not subcommands:
            flags = re.findall(r"(?:^  |,)(--?[a-z][\w-]*)", options, re.M)
            return {" ".join(path): set(flags) - {"-h", "--help"}}
        names = re.findall(r"^  (\w+)", subcommands, re.M)
        return {key: flags for name in names for key, flags in commands_under(*path, name).items()}

    listed = {re.search(r"skyloom ([a-z ]*[a-z])", row[0])[1]: set(code(row[1])) for row in rows(REFERENCE["commands"])}
    assert listed == commands_under()


def test_the_config_keys_are_those_that_the_source_reads():
    # The last three are functions that pass a key on. Add any new one here.
    readers = r"(?:getenv|(?:settings_?(?:\(\))?|config(?:\.values|\"\))?)\.(?:find|text|flag|integer|seconds)"
    readers += r"|size|file|names_in)"
    text = source("framework", "net", "services", "lualib", "tools/skyloom")
    read = set(re.findall(rf'(?<![\w-]){readers}[ (]\s*"([a-z_]+)"', text))
    assert first_column(sections(DOCS / "configuration.md")["keys"]) == read
    listed = re.findall(r"\[\[(.*?)]]", (HOME / "services/kit/config_typos.lua").read_text(), re.S)
    assert set(" ".join(listed).split()) == read, "the keys in config_typos.lua"


def test_the_protocols_commands_and_pushes_are_those_of_the_source():
    assert set(re.findall(r"\bsys\.\w+", (DOCS / "protocol.md").read_text())) == set(
        re.findall(r'"(sys\.\w+)', source("services", "lualib"))
    )


def test_every_member_of_the_client_library_is_described():
    text = "".join(file.read_text() for file in (HOME / "clients/typescript/src").glob("*.ts"))
    public = r"^export (?:class BaseClient|interface (?:Room|\w+Options|TokenStore))\b.*?^}"
    bodies = "\n".join(re.findall(public, text, re.M | re.S))
    names = set(re.findall(r"^  (?:async |get |readonly )?(\w+)[(<:?]", bodies, re.M))
    assert {"call", "smooth", "maxCalls"} <= names <= words(prose(DOCS / "client.md"))
