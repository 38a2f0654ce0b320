-- The names that `skynet.datasheet` reads and its builder writes.
return require("skyloom.internal.skynet.shared.followed").new "datasheet"
