package io.cdcwriter.connect.internal.ddl;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DdlParserTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          DROP TABLE IF EXISTS `a`,`b`.`c``d\\` /* by server */ | DropTable d.a; DropTable b.c`d\\
          drop tables été, x.1b, $a, x.order, "q""r" cascade; | DropTable d.été; DropTable x.1b; DropTable d.$a; DropTable x.order; DropTable d.q"r
          DROP TABLE x.1e, x . y, `x`.z, 1k, x.2024_a | DropTable x.1e; DropTable x.y; DropTable x.z; DropTable d.1k; DropTable x.2024_a
          /* a */ DROP SCHEMA /*!32312 IF EXISTS*/ x | DropDatabase x
          CREATE OR REPLACE DATABASE x | DropDatabase x
          CREATE OR REPLACE TABLE a (id int) WITH SYSTEM VERSIONING | DropTable d.a
          truncate a WAIT 3 | Truncate d.a
          TRUNCATE TABLE x.a | Truncate x.a
          RENAME TABLE IF EXISTS a NOWAIT TO x.b, c TO a | RenameTable d.a x.b; RenameTable d.c d.a
          ALTER TABLE x.a RENAME b, RENAME COLUMN p TO q | RenameColumn x.a p q; RenameTable x.a d.b
          ALTER TABLE a RENAME KEY i TO j, ALTER INDEX j IGNORED | OtherAlter d.a
          ALTER TABLE a CHANGE IF EXISTS p q int, CHANGE r r int | RenameColumn d.a p q; RedefineColumn d.a q false; RedefineColumn d.a r false
          ALTER TABLE a RENAME COLUMN p TO P | RenameColumn d.a p P
          ALTER TABLE a ADD p int, RENAME COLUMN p TO q, RENAME COLUMN Q TO r, DROP r | DropColumn d.a r; RenameColumn d.a Q r; RenameColumn d.a p q; AddColumn d.a p NULL null
          ALTER TABLE a RENAME COLUMN p TO q, RENAME COLUMN q TO p | RenameColumn d.a p _cdc_writer_swap; RenameColumn d.a q p; RenameColumn d.a _cdc_writer_swap q
          ALTER TABLE a MODIFY p int AS (q + 1) STORED, ALTER q SET DEFAULT 1 | RedefineColumn d.a p true; RedefineColumn d.a q false
          ALTER TABLE a MODIFY p int CHECK (CAST(p AS char) > '') | RedefineColumn d.a p false
          ALTER TABLE a ADD p int, ALTER p SET DEFAULT 1 | RedefineColumn d.a p false; AddColumn d.a p UNKNOWN null
          ALTER TABLE a ADD COLUMN IF NOT EXISTS (p decimal(4,2), KEY (p), q int NOT NULL) | AddColumn d.a p NULL null; AddColumn d.a q ZERO null; OtherAlter d.a
          ALTER TABLE a ADD period int, DROP `key`, DROP IF EXISTS system CASCADE | DropColumn d.a key; DropColumn d.a system; AddColumn d.a period NULL null
          ALTER TABLE a DROP PRIMARY KEY, ADD PRIMARY KEY (p, q), ALGORITHM=COPY | OtherAlter d.a
          ALTER TABLE a ADD SYSTEM VERSIONING | OtherAlter d.a
          SET STATEMENT max_statement_time=60 FOR ALTER ONLINE TABLE IF EXISTS a WAIT 2 DROP p | DropColumn d.a p
          ALTER TABLE a /*M!100100 DROP p, */ /* DROP q, */ DROP r -- , DROP s | DropColumn d.a p; DropColumn d.a r
          ALTER IGNORE TABLE a ADD UNIQUE (p) | UnknownRows d.a ALTER IGNORE; OtherAlter d.a
          ALTER TABLE a /*!50100 DROP PARTITION p, q */ | UnknownRows d.a DROP PARTITION
          ALTER TABLE a TRUNCATE PARTITION ALL | UnknownRows d.a TRUNCATE PARTITION
          ALTER TABLE a EXCHANGE PARTITION p WITH TABLE x.b WITHOUT VALIDATION | UnknownRows d.a EXCHANGE PARTITION; UnknownRows x.b EXCHANGE PARTITION
          ALTER TABLE a CONVERT PARTITION p TO TABLE b | UnknownRows d.a CONVERT PARTITION; UnknownRows d.b CONVERT PARTITION
          ALTER TABLE a CONVERT TABLE b TO PARTITION p VALUES LESS THAN (3) | UnknownRows d.a CONVERT TABLE; UnknownRows d.b CONVERT TABLE
          ALTER TABLE a IMPORT TABLESPACE | UnknownRows d.a IMPORT TABLESPACE
          ALTER TABLE a ENGINE=Blackhole | UnknownRows d.a ENGINE=BLACKHOLE
          ALTER TABLE a CONVERT TO CHARACTER SET utf8mb4 | OtherAlter d.a
          ALTER TABLE a ADD PARTITION (PARTITION p VALUES IN (1, 2)) | OtherAlter d.a
          ALTER TABLE a REORGANIZE PARTITION p, modify INTO (PARTITION q VALUES IN (1)) | OtherAlter d.a
          ALTER TABLE a COALESCE PARTITION 2 | OtherAlter d.a
          """)
  void tellsWhatHappenedToRows(String statement, String changes) {
    assertThat(parse("mariadb", statement)).isEqualTo(changes);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          int COMMENT 'NOT NULL, DEFAULT 1' AFTER serial | NULL null
          int CHECK (p IS NOT NULL) REFERENCES b (id) ON DELETE SET DEFAULT | NULL null
          timestamp(3) NULL | NULL null
          text COMPRESSED DEFAULT NULL | NULL null
          int INVISIBLE DEFAULT -1 FIRST | DEFAULT null
          double NOT NULL DEFAULT 1.5e3 | DEFAULT null
          char(3) DEFAULT '' | DEFAULT null
          bool default true | DEFAULT null
          bit(2) DEFAULT b'10' | DEFAULT null
          int unsigned not null | ZERO null
          enum('a,b', 'c') NOT NULL | ZERO a,b
          enum('a', 'b') DEFAULT 'b' | DEFAULT a
          datetime(3) DEFAULT '2024-01-01 01:02:03.456' | DEFAULT null
          datetime DEFAULT '2024-01-01 01:02:03.456' | UNKNOWN null
          timestamp NULL DEFAULT '2024-01-01 01:02:03' | UNKNOWN null
          enum('a', 'b') DEFAULT 'B' | UNKNOWN a
          char(3) DEFAULT 'a ' | UNKNOWN null
          varchar(3) DEFAULT 007 | UNKNOWN null
          enum('a''b') NOT NULL | UNKNOWN null
          point NOT NULL SRID 0 | UNKNOWN null
          json NOT NULL | UNKNOWN null
          timestamp | UNKNOWN null
          datetime DEFAULT CURRENT_TIMESTAMP | UNKNOWN null
          int DEFAULT (1 + 1) | UNKNOWN null
          char(3) DEFAULT 'a' 'b' | UNKNOWN null
          char(3) DEFAULT 'a\\n' | UNKNOWN null
          int GENERATED ALWAYS AS (id + 1) | UNKNOWN null
          int NOT NULL AUTO_INCREMENT UNIQUE | UNKNOWN null
          serial | UNKNOWN null
          """)
  void tellsWhatOldRowsHoldInANewColumn(String definition, String oldRows) {
    assertThat(parse("mysql", "ALTER TABLE a ADD p " + definition))
        .isEqualTo("AddColumn d.a p " + oldRows);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "# DROP TABLE a\nUSE `d`",
        "/*M! DROP TABLE a */",
        "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS `a`",
        "CREATE OR REPLACE TEMPORARY TABLE a (id int)",
        "CREATE TABLE a (id unheard of",
        "CREATE OR REPLACE VIEW v AS SELECT 1",
        "CREATE DEFINER=`a`@`%` PROCEDURE p() BEGIN SELECT 1; DROP TABLE a; END",
        "DROP INDEX i ON a",
        "ALTER USER a IDENTIFIED BY 'x\\'",
        "RENAME USER a TO b",
        "GRANT DROP ON *.* TO a",
        "SET character_set_server=utf8mb4"
      })
  void passesOverWhatCannotConcernRows(String statement) {
    assertThat(parse("mysql", statement)).isEmpty();
  }

  @Test
  void refusesWhatItCannotReadWithoutQuotingIt() {
    for (String clause :
        new String[] {"ADD p char DEFAULT 'secret", "ADD (p int", "DROP 'secret'"}) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> parse("mysql", "ALTER TABLE a " + clause))
          .withMessageNotContaining("secret");
    }
  }

  private static String parse(String connector, String statement) {
    return DdlParser.parse(connector, "d", statement).stream()
        .map(Object::toString)
        .map(text -> text.replaceAll("Table\\[database=(.*?), name=(.*?)]", "$1.$2"))
        .map(text -> text.replaceAll("(\\[|, )\\w+=", " ").replace("]", ""))
        .collect(joining("; "));
  }
}
