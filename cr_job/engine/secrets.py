"""The first stage after selection: secrets are blanked before anything else reads the diff."""

from cr_core.git.trees import EmptyTree
from cr_job.domain.review import Finding
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.select.files import Selection
from cr_job.rules.secrets import RULE_ID, scan_files


def scan_secrets(inputs: ReviewInputs, selection: Selection) -> list[Finding]:
    """Blanks the secrets in the selection's files, and returns the findings about them."""
    change, reviewed = inputs.change, len(selection.files)
    with inputs.steps.timed("secrets"):
        files = selection.files + selection.secrets_only
        shown = {file.path for file in selection.files}
        scan = scan_files(files, change.base, change.head, inputs.config.language, shown)
        outputs = inputs.selector.notebooks.outputs
        in_outputs = scan_files(outputs, EmptyTree(), EmptyTree(), inputs.config.language)
    selection.files, selection.secrets_only = scan.files[:reviewed], scan.files[reviewed:]
    inputs.secret_values.update(scan.values, in_outputs.values)
    is_off = RULE_ID in inputs.config.disable_rules and not inputs.rules.lock_on(RULE_ID)
    return [] if is_off else scan.findings + in_outputs.findings
