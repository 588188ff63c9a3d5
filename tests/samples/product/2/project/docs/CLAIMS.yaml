version: 1
claims:
  - id: on-submodule
    claim: Guessing a password is stopped
    rests_on: [fw/lockout]
    status: guaranteed
  - id: on-release
    claim: Guessing the service password is stopped
    rests_on: [vendored/lockout]
    status: guaranteed
  - id: on-failure
    claim: Locks can be traced
    rests_on: [fw/audit]
    status: guaranteed

  - id: SYS-1
    claim: People can leave in a fire
    rests_on: [SW-1]
    status: guaranteed
    x-risk: high
    x-imported-keys: x-risk
    x-imported-from: requirements.csv

  - id: SW-1
    claim: The door opens in a fire
    implementation: door.py
    test: tests/test_door.py::test_opens
    status: guaranteed
    x-risk: high
    x-imported-keys: x-risk
    x-imported-from: requirements.csv
