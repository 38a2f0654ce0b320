-- A dump of the first game's database, as version 1 of the schema wrote it. Never edit it: add another for a new one.
BEGIN TRANSACTION;
CREATE TABLE skyloom_commits (writer BIGINT NOT NULL PRIMARY KEY, serial BIGINT NOT NULL, at BIGINT NOT NULL);
CREATE TABLE skyloom_credentials (
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        player BIGINT NOT NULL,
        secret TEXT,
        PRIMARY KEY (kind, name)) WITHOUT ROWID;
INSERT INTO "skyloom_credentials" VALUES('password','alice',1,'scrypt 32768 8 1 c952cc92a4346caf389647cc42b2e9c5 15cbc9f01b8ed1d60c364be37d0c20939a25a20b55b591dc08f2993c588d51c8');
CREATE TABLE skyloom_mail (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        recipient BIGINT NOT NULL,
        sender BIGINT,
        meant_for BIGINT,
        posted_at BIGINT NOT NULL,
        name TEXT NOT NULL,
        body BLOB NOT NULL);
INSERT INTO "skyloom_mail" VALUES(1,2,1,NULL,1798232329550,'gift',X'070506616D6F756E7403080A');
CREATE TABLE skyloom_mail_keys (
        recipient BIGINT NOT NULL,
        key BLOB NOT NULL,
        posted_at BIGINT NOT NULL,
        PRIMARY KEY (recipient, key)) WITHOUT ROWID;
CREATE TABLE skyloom_migrations (
        name TEXT NOT NULL,
        number BIGINT NOT NULL,
        applied_at BIGINT NOT NULL,
        PRIMARY KEY (name, number));
CREATE TABLE skyloom_players (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        created_at BIGINT NOT NULL,
        epoch BIGINT NOT NULL DEFAULT 0,
        revision BIGINT NOT NULL DEFAULT 0,
        saved_at BIGINT,
        state_version BIGINT NOT NULL DEFAULT 0,
        banned_until BIGINT,
        ban_reason TEXT,
        state BLOB);
INSERT INTO "skyloom_players" VALUES(1,1798232329544,1,3,1798232329551,0,NULL,NULL,X'070504676F6C64030405056974656D730705046C616D7003020A05056B696E647306010203FFFFFFFFFFFFFFFFFF0104000000000000F83F0503E69687080A070A07030E03020A0A0A');
INSERT INTO "skyloom_players" VALUES(2,1798232329546,1,1,1798232329549,0,NULL,NULL,X'0705056974656D73070A0504676F6C6403000A');
CREATE TABLE skyloom_schema (version BIGINT NOT NULL PRIMARY KEY);
INSERT INTO "skyloom_schema" VALUES(1);
CREATE TABLE skyloom_scores (
        board TEXT NOT NULL,
        season BIGINT NOT NULL,
        player BIGINT NOT NULL,
        score DOUBLE PRECISION NOT NULL,
        reached_at BIGINT NOT NULL,
        data TEXT,
        PRIMARY KEY (board, season, player)) WITHOUT ROWID;
INSERT INTO "skyloom_scores" VALUES('gold',0,1,9.0,1798232329550000,'"alice"');
CREATE TABLE skyloom_tokens (
        digest BLOB NOT NULL PRIMARY KEY,
        player BIGINT NOT NULL,
        created_at BIGINT NOT NULL,
        used_at BIGINT NOT NULL) WITHOUT ROWID;
INSERT INTO "skyloom_tokens" VALUES(X'5ECFD1848B3BC6F499D09089445F3A3A68841060D88949297E50A2EC81F2E4E8',1,1798232329544,1798232329544);
INSERT INTO "skyloom_tokens" VALUES(X'8E5870F833B88608CE5DBED74E9C0AD584EE0051D709344578B535EF3664314E',2,1798232329546,1798232329546);
CREATE TABLE skyloom_values (key BLOB NOT NULL PRIMARY KEY, value BLOB NOT NULL);
INSERT INTO "skyloom_values" VALUES(X'636861745F6C696E6573',X'0302');
CREATE INDEX skyloom_credentials_by_player ON skyloom_credentials (player);
CREATE INDEX skyloom_tokens_by_player ON skyloom_tokens (player, used_at);
CREATE INDEX skyloom_mail_by_recipient ON skyloom_mail (recipient, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('skyloom_players',2);
INSERT INTO "sqlite_sequence" VALUES('skyloom_mail',1);
COMMIT;
