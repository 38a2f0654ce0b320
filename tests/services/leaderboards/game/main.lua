require("skyloom.service").start {}
