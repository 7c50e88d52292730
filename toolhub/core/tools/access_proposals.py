"""A guess at a tool's access from its name, for a person to confirm. A name never sets access by itself."""

import re

from toolhub.core.tools.access import Access


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Verbs that only look.
_READS = _words("""
    browse cat compare count describe diff explain fetch find get glob grep head inspect list look lookup ls
    peek preview read retrieve search show stat summarise summarize tail view whoami
""")
# Nouns that name a report when they end a name, as in `git_status`.
_REPORTS = _words(
    "blame details health history info log logs metadata metrics stats status summary tree usage"
)
# Verbs that change something wherever they stand, so `get_or_create_user` writes.
_WRITES = _words("""
    abort accept acknowledge activate add append apply approve assign attach ban buy cancel clear click clone
    close configure create deactivate decline del delete deregister destroy detach disable disconnect dismiss
    drag drop edit enable erase eval evaluate exec execute flush generate grant incr increment init insert
    install invoke kill manage modify move mutate mv navigate overwrite pay pop press provision prune publish
    purge put reboot refresh register reject remove rename reopen replace rerun reset resize restart restock
    restore resume revert revoke rm rollback rotate save send set start stop submit subscribe suspend sync
    terminate toggle truncate unassign uninstall unlink unlock unsubscribe update upgrade upload upsert wipe
    write
""")
# Verbs that are nouns too. After a verb that only looks, they name what it looks at: `get_commit`.
_WRITES_OR_THINGS = _words("""
    archive backup book build call change charge checkout comment commit copy deploy download export fill fork
    forward import invite label link lock mark merge order patch pause post pull push react rebase refund
    release reply request run scale schedule share sign star stash switch tag transfer transition trigger type
""")
# Beside one of these may stand a deed that we do not know, as in `find_and_fix` or `flag_as_read`.
_JOINS = _words("and as or then")
# Reading these hands out power, and a query can be any statement.
_DOUBTFUL = _words("""
    command credential credentials cypher graphql password passwords script secret secrets shell sql token
    tokens
""")


def proposed_access(name: str) -> Access:
    """`unknown` is no proposal. A wrong `read` would let a write run unasked, so doubt never gives one."""
    words = _words_in(name)
    if _WRITES.intersection(words):
        return "write"
    first_read = next((index for index, word in enumerate(words) if word in _READS), len(words))
    looks = first_read < len(words) or (bool(words) and words[-1] in _REPORTS)
    if _WRITES_OR_THINGS.intersection(words[:first_read]):
        return "unknown" if looks else "write"  # `mark_as_read` writes, and `pull_request_read` does not
    if _JOINS.intersection(words):
        return "write" if _WRITES_OR_THINGS.intersection(words) else "unknown"
    return "read" if looks and not _DOUBTFUL.intersection(words) else "unknown"


def _words_in(name: str) -> list[str]:
    """Without the upstream or app in front, whose name says nothing of this tool."""
    own = name.partition("__")[2] or name
    return words_of(own)


def words_of(name: str) -> list[str]:
    """In small letters, whether the name is written `get_user`, `get-user` or `getUser`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
