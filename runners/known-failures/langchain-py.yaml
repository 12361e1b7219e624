format: 1
failures:
  - dialects: [langchain-py@constructor]
    cases:
      - js-1.5.1.roleobj.lc
      - js-1.5.1.roleobj.stored
      - js-1.5.1.spread_ctor.lc
      - js-1.5.1.spread_ctor.stored
      - js-1.5.1.tool_meta.lc
      - js-1.5.1.tool_meta.stored
    reason: >
      load() keeps a message-level key that the class does not declare, but dumpd() leaves it out, even for a
      message built in Python: in 0.3.86 and 1.9.8, HumanMessage("u", foo_bar=1).foo_bar is 1 and
      "foo_bar" is not in its dumpd()["kwargs"]. The stored and flat shapes keep the key.
