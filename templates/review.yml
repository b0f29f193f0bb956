# Reviews each merge request. Setup: docs/gitlab-setup.md.
spec:
  inputs:
    service:
      description: The review service's URL. The job then asks it, and needs no token or checkout.
      default: ""
    image:
      description: The image built from this project's Dockerfile.
      default: $CR_IMAGE
    job-name:
      description: The job's name.
      default: code-review
    stage:
      description: The job's stage. It starts at once, without waiting for earlier stages.
      default: test
    timeout:
      description: The job stops early enough to post what it has, and the next run goes on.
      default: 30 minutes
    fail-on:
      description: The least severity that fails the job. Empty leaves it to .review/config.yml.
      options: ["", critical, high, medium, low, never]
      default: ""
    depth:
      description: How closely to look. Empty leaves it to .review/config.yml.
      options: ["", fast, standard, deep]
      default: ""
---
include:
  - local: /templates/jobs/review.yml
  - local: /templates/jobs/no-checkout.yml
    rules:
      - if: '"$[[ inputs.service ]]" != ""'

"$[[ inputs.job-name ]]":
  extends: .cr-job-review
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
  timeout: $[[ inputs.timeout ]]
  variables:
    REVIEW_SERVICE: "$[[ inputs.service ]]"
    REVIEW_FAIL_ON: "$[[ inputs.fail-on ]]"
    REVIEW_DEPTH: "$[[ inputs.depth ]]"
