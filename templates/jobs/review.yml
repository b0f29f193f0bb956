# The job behind ../review.yml and ../plain/review.yml. Use only keywords that GitLab 15.4 has.
.cr-job-review:
  stage: test
  image:
    name: $CR_IMAGE
    entrypoint: [""]
  timeout: 30 minutes
  needs: []
  # The project's own before_script, cache and services are written for another image.
  inherit:
    default: [tags]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  resource_group: code-review-$CI_MERGE_REQUEST_IID
  variables:
    CR_KB_SNAPSHOTS: "true"
  script:
    - |
      if ! command -v cr-job >/dev/null; then
        echo "This image has no cr-job: set the CR_IMAGE variable or the image input."
        exit 2
      fi
      export CI_JOB_TIMEOUT="${CI_JOB_TIMEOUT:-$JOB_TIMEOUT_SECONDS}"
      export CR_SERVICE_URL="${REVIEW_SERVICE:-${CR_SERVICE_URL:-}}"
      # The merge request could bring a report of its own.
      rm -rf cr-report && mkdir cr-report
      status=0
      cr-job review \
        ${REVIEW_FAIL_ON:+--fail-on "$REVIEW_FAIL_ON"} ${REVIEW_DEPTH:+--depth "$REVIEW_DEPTH"} \
        --json cr-report/review.json --codequality cr-report/codequality.json \
        --html cr-report/index.html || status=$?
      # An incomplete review (3) is only a warning where it is known that there is no gate.
      # A report with no head commit was written before the team's settings were read. Then only
      # the input can tell, and not under a policy, which may lock the gate.
      reported() { grep -qs "$1" cr-report/review.json; }
      has_no_gate() {
        if reported '"head_sha": *"'; then
          reported '"fail_on": *"never"'
        else
          [ "$REVIEW_FAIL_ON" = never ] && [ -z "${CR_POLICY:-}" ]
        fi
      }
      if [ "$status" = 3 ] && ! has_no_gate; then
        echo "The review is incomplete, and this project has or may have a gate. Retry the job."
        exit 1
      fi
      exit "$status"
  allow_failure:
    exit_codes: [3]
  artifacts:
    when: always
    expire_in: 30 days
    expose_as: Code review
    paths: [cr-report/]
    reports:
      codequality: cr-report/codequality.json
