title: Coding assistants (synthetic)
description: Three assistants try each of 120 tasks four times. The data is synthetic.

datasets:
  tasks: {path: data/synthetic-coding.csv, task: scores, id: task, slices: [language]}

# One file has a line for each model, task and try. A try that ran out of time has no result.
models:
  small:
    predictions: {where: {model: small}, run: run, scores: {passed: tests, cost: cents}}
  medium:
    predictions: {where: {model: medium}, run: run, scores: {passed: tests, cost: cents}}
  large:
    predictions: {where: {model: large}, run: run, scores: {passed: tests, cost: cents}, unscored: 0}

metrics: [passed, pass@3, {name: cost, greater_is_better: false}, unscored]

gates:
  - {metric: passed, model: medium, against: small, not_worse: true}
  - {metric: unscored, max: 0.05}
