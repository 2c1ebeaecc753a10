# Each hook reads git's index or the pushed commit itself, so none takes the names of changed files.
- id: evalgit-validate
  name: evalgit validate
  description: Refuse unstamped or toothless cases, private files, secrets and edited reports.
  entry: evalgit hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"

- id: evalgit-gate
  name: evalgit gate
  description: Block a push whose evidence is stale or failing.
  entry: evalgit hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true  # A push to a warn-only branch passes, and its warning must still show.
  minimum_pre_commit_version: "3.2.0"

- id: evalgit-gate-staged
  name: evalgit gate (staged)
  description: Like evalgit-validate, and also block a commit whose evidence is stale or failing.
  entry: evalgit hook pre-commit --gate
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"

- id: evalgit-trailer
  name: evalgit trailer
  description: Add the verdict on the committed tree to the message. It never blocks.
  entry: evalgit hook commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  minimum_pre_commit_version: "3.2.0"
