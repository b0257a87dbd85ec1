"""The installed man page and completions agree with --help, and work in real shells."""

import re
import subprocess

import pytest

from harness import gcatlas, need_program

BASH_DRIVER = """
source "$1"; shift
COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_gcatlas
printf '%s\\n' "${COMPREPLY[@]}"
"""

# zsh completes only in an interactive shell, so type at one through a pseudo-terminal.
ZSH_DRIVER = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "source $1"
zpty -w -n shell "$2"$'\t'
zpty -r shell output '*<done>*'
zpty -d shell
print -r -- $output
"""

ZSH_SETUP = r"""
fpath=({functions} $fpath)
autoload -U compinit && compinit -u -D
compadd() {{
    local -a found
    if (( ! ${{@[(I)-[ADO]*]}} )); then
        builtin compadd -O found "$@"
        (( $#found )) && printf '<offer>%s</offer>\n' $found
    fi
    builtin compadd "$@"
}}
finish() {{ print '<done>' }}
complete-once() {{ zle complete-word; finish }}
zle -N complete-once
bindkey '^I' complete-once
"""


@pytest.fixture(scope="module")
def options_by_command(prefix):
    binary = prefix / "bin/gcatlas"
    overview = gcatlas("--help", binary=binary).stdout
    section = re.search(r"^Commands.*?\n(.*?)\n\n", overview, re.M | re.S)[1]
    names = re.findall(r"^  ([a-z]+)  ", section, re.M)
    assert {"report", "regions"} <= set(names)
    helps = {name: gcatlas(name, "--help", binary=binary).stdout for name in names}
    pattern = re.compile(r"^  (?:-\w, )?(--[a-z-]+)", re.M)
    return {name: {"--help", *pattern.findall(text)} for name, text in helps.items()}


@pytest.fixture(params=["bash", "zsh"])
def complete(request, prefix, tmp_path):
    """Gives what the shell offers for the last of the words that follow `gcatlas`."""
    (tmp_path / "work/cores").mkdir(parents=True)
    (tmp_path / "work/core.1").touch()
    binary = str(prefix / "bin/gcatlas")

    def run(*command):
        return subprocess.check_output(
            command, cwd=tmp_path / "work", text=True, timeout=120
        )

    def bash(*words):
        script = prefix / "share/bash-completion/completions/gcatlas"
        return set(run("bash", "-c", BASH_DRIVER, "-", script, binary, *words).split())

    def zsh(*words):
        setup = tmp_path / "setup.zsh"
        setup.write_text(
            ZSH_SETUP.format(functions=prefix / "share/zsh/site-functions")
        )
        line = " ".join([binary, *words])
        screen = run(need_program("zsh"), "-fc", ZSH_DRIVER, "-", setup, line)
        return set(re.findall(r"<offer>(.*?)</offer>", screen))

    return {"bash": bash, "zsh": zsh}[request.param]


def test_man_page_has_every_command_and_option(prefix, options_by_command):
    page = prefix / "share/man/man1/gcatlas.1"
    command = [need_program("groff"), "-man", "-ww", "-Tascii", "-P-cbou", page]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    for name, options in options_by_command.items():
        assert f"gcatlas {name} [OPTIONS]" in done.stdout
        assert options <= set(re.findall(r"--[a-z-]+", done.stdout))


def test_completes_commands(complete, options_by_command):
    assert complete("") == set(options_by_command)


def test_completes_the_options_of_each_command(complete, options_by_command):
    for name, options in options_by_command.items():
        assert complete(name, "--") == options, name


def test_completes_arguments(complete):
    assert complete("regions", "--color", "a") == {"auto", "always"}
    assert complete("regions", "--sysroot", "co") == {"cores"}
    assert complete("regions", "--top", "") == set()


def test_completes_targets(complete, jvm):
    assert complete("regions", "--top", "3", "") >= {str(jvm), "core.1"}
    assert complete("core.") == {"core.1"}
