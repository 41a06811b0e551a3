"""Fitting an agent's rules to the project's tools.

Symbiont's agents deny kinds of action, such as `network_access`, as often as tools. A denial of something that is no
tool is widened to every tool that might do it, so that it never denies nothing.
"""

import difflib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from gateway.policy.rules import ANY, NETWORK, PROGRAMS, Act, Agent, Gap, Rule
from gateway.tools.command import CommandManifest
from gateway.tools.directory import DirectoryManifest
from gateway.tools.http import HttpManifest
from gateway.tools.kubernetes import KubernetesManifest
from gateway.tools.manifest import Manifest
from gateway.tools.system.sandbox import sandbox_problem

ALERTS = Act("publish", "topic://alerts")


def _starts_program(manifest: Manifest, _agent: Agent) -> bool:
    is_request = isinstance(manifest, HttpManifest | KubernetesManifest | DirectoryManifest)
    return not is_request or manifest.output.has_parsing_program


def _is_confined(manifest: Manifest, agent: Agent) -> bool:
    return agent.sandbox and isinstance(manifest, CommandManifest)


def _reaches_network(manifest: Manifest, agent: Agent) -> bool:
    return manifest.tool.network_egress or not _is_confined(manifest, agent)


def _reaches_files(manifest: Manifest, agent: Agent) -> bool:
    return _starts_program(manifest, agent) and not _is_confined(manifest, agent)


def _runs_code(manifest: Manifest, agent: Agent) -> bool:
    if isinstance(manifest, CommandManifest):
        return manifest.tool.allow_interpreter or bool(manifest.command.executor)
    return _starts_program(manifest, agent)


KINDS: dict[Act, Callable[[Manifest, Agent], bool]] = {
    NETWORK: _reaches_network,
    PROGRAMS: _starts_program,
    **{Act("tool", name): _reaches_network for name in ("network_access", "external_network", "web_request")},
    **{Act("tool", name): _starts_program for name in ("execute", "spawn_process")},
    Act("tool", "execute_code"): _runs_code,
    Act("tool", "file_access"): _reaches_files,
}


def bind(agent: Agent, tools: Mapping[str, Manifest]) -> Agent:
    """The agent with rules that name only real tools, and a gap for each name that had to be guessed at."""
    policies, gaps = list(agent.policies), list(agent.gaps)
    if (line := agent.limits.sandbox_line) and sandbox_problem():
        policies.append((Rule(False, frozenset([PROGRAMS]), lambda _facts: True, line),))
        denied = "every tool that starts a program is denied"
        gaps.append(Gap(line, f"asks for a sandbox, but {sandbox_problem()}, so {denied}"))
    for rule in (rule for policy in policies for rule in policy):
        gaps += _gaps(rule, tools)
    bound = tuple(tuple(_bound(rule, agent, tools) for rule in policy) for policy in policies)
    return replace(agent, policies=bound, gaps=tuple(sorted(gaps)))


def _is_missing(act: Act, tools: Mapping[str, Manifest]) -> bool:
    return act.kind == "kind" or (act.kind == "tool" and act != ANY and act.name not in tools)


def _bound(rule: Rule, agent: Agent, tools: Mapping[str, Manifest]) -> Rule:
    missing = {act for act in rule.acts if _is_missing(act, tools)}
    acts = set(rule.acts - missing)
    for act in missing:
        if act.name == "publish_alert":
            acts.add(ALERTS)
        elif not rule.allows:
            acts |= {Act("tool", name) for name in _might_do(act, agent, tools)}
    return replace(rule, acts=frozenset(acts))


def _might_do(act: Act, agent: Agent, tools: Mapping[str, Manifest]) -> set[str]:
    if act in KINDS:
        return {name for name, manifest in tools.items() if KINDS[act](manifest, agent)}
    harmless = {name for name, each in tools.items() if each.tool.read_only and Act("tool", name) in agent.allowed}
    misspelt = difflib.get_close_matches(act.name, tools, cutoff=0.8)
    return (tools.keys() - harmless) | set(misspelt)


def _gaps(rule: Rule, tools: Mapping[str, Manifest]) -> Iterator[Gap]:
    missing = (act for act in rule.acts if _is_missing(act, tools) and act.name != "publish_alert")
    if names := sorted(act.name[:64] for act in missing if rule.allows or act not in KINDS):
        widened = ", so the rule denies every tool but the read-only ones that are allowed by name"
        yield Gap(rule.line, f"no manifest in tools/ is named {', '.join(names)}{'' if rule.allows else widened}")
