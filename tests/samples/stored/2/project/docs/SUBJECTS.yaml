features:
  - {id: sign-in, title: Sign-in, claims: [lockout], commands: [login]}
commands:
  - {id: login}
