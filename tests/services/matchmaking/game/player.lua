require("skyloom.agent").start { commands = {} }
