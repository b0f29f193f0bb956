# Included by ../review.yml when its job only asks the service.
.cr-job-review:
  variables:
    GIT_STRATEGY: none
