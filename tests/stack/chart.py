"""The Helm chart, rendered."""

import yaml

from tests.stack.programs import ROOT, run, tool

CHART = ROOT / "helm"
EXAMPLES = sorted((CHART / "ci").glob("*-values.yaml"))
ONE_GPU = CHART / "ci" / "one-gpu-values.yaml"


def helm(*arguments, **options):
    return run(tool("cluster/bin/helm"), *arguments, **options)


def render(values=ONE_GPU, *flags) -> list[dict]:
    text = helm("template", "cr", CHART, "--values", values, *flags).stdout
    return [manifest for manifest in yaml.safe_load_all(text) if manifest]


def of_kind(manifests, *kinds) -> list[dict]:
    return [manifest for manifest in manifests if manifest["kind"] in kinds]


def containers(manifests) -> dict[str, dict]:
    """By name, or for kb-builder's by role: admin, seed, refresh."""
    found = {}
    for workload in of_kind(manifests, "StatefulSet", "Deployment", "Job", "CronJob"):
        pod = workload["spec"].get("jobTemplate", workload)["spec"]["template"]
        role = pod["metadata"]["labels"]["app.kubernetes.io/component"]
        for container in pod["spec"]["containers"]:
            found[role if container["name"] == "kb-builder" else container["name"]] = container
    return found


def environment(container, secret: dict[str, str]) -> dict[str, str]:
    """As the kubelet would fill it in."""
    variables = {}
    for entry in container["env"]:
        if "valueFrom" in entry:
            source = entry["valueFrom"]["secretKeyRef"]
            value = (
                secret.get(source["key"], "") if source.get("optional") else secret[source["key"]]
            )
        else:
            value = entry["value"]
            for name, earlier in variables.items():
                value = value.replace(f"$({name})", earlier)
        variables[entry["name"]] = value
    return variables
