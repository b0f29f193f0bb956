"""compose.yml, as Compose reads it."""

from tests.stack.programs import ROOT, run, tool

DOTENV = {
    "CR_IMAGE": "cr-job:0.1.0",
    "CR_MODEL_KEY": "key-of-the-model",
    "MILVUS_PASSWORD": "password-of-root",
}


def compose(variables, check=True):
    arguments = ("--file", ROOT / "compose.yml", "--env-file=/dev/null", "--profile=*")
    program = tool("cluster/bin/docker-compose")
    return run(program, *arguments, "config", "--format=json", env=variables, check=check)
