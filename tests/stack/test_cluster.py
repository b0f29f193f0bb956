"""The chart against a real API server. There is no kubelet, so no pod runs."""

import json
import secrets

import pytest

from tests.stack.chart import CHART, EXAMPLES, ONE_GPU, helm
from tests.stack.programs import free_port, listens, run, serving, tool

pytestmark = pytest.mark.stack


def kubectl(*arguments, **options):
    return run(tool("cluster/bin/kubectl"), *arguments, **options)


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory):
    folder, token = tmp_path_factory.mktemp("cluster"), secrets.token_hex(16)
    client, peer, api = free_port(), free_port(), free_port()
    store, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
    run("openssl", "genrsa", "-out", folder / "key", "2048")
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    etcd = f"""--data-dir={folder}/etcd --listen-client-urls={store} --advertise-client-urls={store}
        --listen-peer-urls={peers} --initial-advertise-peer-urls={peers}
        --initial-cluster=default={peers}"""
    server = f"""--etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --endpoint-reconciler-type=none --secure-port={api} --cert-dir={folder}
        --token-auth-file={folder}/tokens --service-cluster-ip-range=10.96.0.0/24
        --service-account-issuer=https://localhost --service-account-key-file={folder}/key
        --service-account-signing-key-file={folder}/key"""
    access = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "users": [{"name": "test", "user": {"token": token}}],
        "clusters": [
            {
                "name": "test",
                "cluster": {
                    "server": f"https://127.0.0.1:{api}",
                    "certificate-authority": f"{folder}/apiserver.crt",
                },
            }
        ],
    }
    (folder / "config").write_text(json.dumps(access))

    def is_ready():
        return listens(api) and not kubectl("get", "--raw=/readyz", check=False).returncode

    programs = tool("cluster/bin")
    with (
        pytest.MonkeyPatch.context() as patch,
        serving(programs / "etcd", *etcd.split(), log=folder / "a", ready=lambda: listens(client)),
    ):
        patch.setenv("KUBECONFIG", str(folder / "config"))
        patch.setenv("KUBECACHEDIR", str(folder / "cache"))
        with serving(
            programs / "kube-apiserver", *server.split(), log=folder / "b", ready=is_ready
        ):
            yield


def objects(namespace) -> dict[str, dict]:
    kinds = "statefulsets,deployments,jobs,cronjobs,services,configmaps,networkpolicies,ingresses"
    items = json.loads(kubectl("get", kinds, "-n", namespace, "-o=json").stdout)["items"]
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in items}


@pytest.mark.parametrize("values", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_installs_upgrades_and_uninstalls(values):
    namespace = values.stem
    kubectl("create", "namespace", namespace)
    kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
    release = ("cr", CHART, "--namespace", namespace, "--values", values)

    helm("lint", "--strict", CHART, "--values", values)
    strictly = ("--dry-run=server", "--validate=strict", "--warnings-as-errors")
    kubectl("apply", "-n", namespace, *strictly, "-f", "-", input=helm("template", *release).stdout)
    notes = helm("install", *release).stdout
    for variable in ("CR_IMAGE", "CR_MODEL_URL", "CR_MODEL_KEY", "CR_KB ", "CR_KB_TOKEN"):
        assert variable in notes
    before = objects(namespace)

    helm("upgrade", *release, "--set=image.tag=9.9.9,vllm.replicas=3,refresh.projects={a/b}")
    after = objects(namespace)
    assert set(before) - set(after) == {"Job/cr-seed-1"}
    assert {"Job/cr-seed-2", "CronJob/cr-refresh"} <= set(after)
    assert "cr-job:9.9.9" in json.dumps(after["CronJob/cr-refresh"]["spec"])
    for name, server in after.items():
        if name.startswith("StatefulSet"):
            assert server["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Retain"

    helm("uninstall", "cr", "--namespace", namespace)
    assert not objects(namespace)


def test_the_service_moves_from_its_volume_to_postgres():
    kubectl("create", "namespace", "moving")
    release = ("cr", CHART, "-n", "moving", "--values", ONE_GPU, "--set=service.projects={shop}")
    notes = helm("install", *release, "--set=service.type=NodePort,service.nodePort=30080").stdout
    assert "install-hooks" in notes
    kubectl("get", "-n", "moving", "persistentvolumeclaim/cr-service")
    helm("upgrade", *release, "--set=service.postgres=true,service.replicas=2")
    assert objects("moving")["Deployment/cr-service"]["spec"]["replicas"] == 2
    helm("upgrade", *release)
    assert objects("moving")["Deployment/cr-service"]["spec"]["strategy"] == {"type": "Recreate"}


def test_the_api_server_refuses_what_lint_lets_through():
    flags = ("--values", ONE_GPU, "--set=refresh.schedule=nightly")
    result = helm("install", "wrong", CHART, *flags, check=False)
    assert result.returncode and "spec.schedule" in result.stderr
