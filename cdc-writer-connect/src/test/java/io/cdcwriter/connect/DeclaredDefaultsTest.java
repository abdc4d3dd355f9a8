package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Finding;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What older rows get of the defaults that Debezium declares. */
@ExtendWith(ClickHouseExtension.class)
class DeclaredDefaultsTest {
  private static final String[] ADDED = {
    "'field':'none','type':'string','optional':true",
    "'field':'zero','type':'int32','default':0",
    "'field':'word','type':'string','default':'CURRENT_USER'",
    "'field':'text','type':'string','default':'{}'",
    "'field':'day','type':'int32','name':'io.debezium.time.Date','default':0"
  };
  private static final String VALUES = "'none':'n','zero':1,'word':'w','text':'t','day':1";

  /** Returns the columns for which an alarm was raised. */
  private static List<String> run(TestDatabase db, JsonEvent older, JsonEvent newer) {
    Pipeline pipeline = new Pipeline(db);
    try (CdcWriter cdc = pipeline.connect()) {
      List.of(older, newer).forEach(pipeline.start(cdc)::write);
      cdc.flush();
      return cdc.table(db.table("t")).findings().stream()
          .filter(finding -> finding.code() == Finding.Code.BACKFILL_NEEDED)
          .map(finding -> finding.evidence().split("`", -1)[1])
          .toList();
    }
  }

  private static String olderRow(TestDatabase db) {
    return db.value("SELECT none, zero, word, text, day FROM t FINAL WHERE id = 1");
  }

  @Test
  void postgresMayHaveAnExpressionBehindAZeroOrAKeyword(TestDatabase db) {
    Source source = new Source();
    JsonEvent older = source.postgres(10).create(1, "");
    JsonEvent newer = source.fields(ADDED).postgres(20).create(2, VALUES);

    assertThat(run(db, older, newer)).containsExactly("zero", "word", "day");
    assertThat(olderRow(db)).isEqualTo("\\N\t\\N\t\\N\t{}\t\\N");
  }

  @Test
  void mysqlHasOneOnlyBehindTheEpoch(TestDatabase db) {
    Source source = new Source();
    JsonEvent older = source.mysql(1, null, 1, 10, 0).create(1, "");
    JsonEvent newer = source.fields(ADDED).mysql(1, null, 1, 20, 0).create(2, VALUES);

    assertThat(run(db, older, newer)).containsExactly("day");
    assertThat(olderRow(db)).isEqualTo("\\N\t0\tCURRENT_USER\t{}\t\\N");
  }
}
