-- A game's own bootstrap calls this when the key `enablessl` is set. OpenSSL 3 needs no setting up.
return { constructor = function() end, destructor = function() end }
