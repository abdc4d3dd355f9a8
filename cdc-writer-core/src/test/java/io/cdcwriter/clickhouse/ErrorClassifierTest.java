package io.cdcwriter.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.clickhouse.ErrorClassifier.Action;
import io.cdcwriter.clickhouse.ErrorClassifier.Verdict;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorClassifierTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          159   | Timeout exceeded                                          | WAIT    | true
          201   | Quota for user has been exceeded                          | WAIT    | true
          202   | Too many simultaneous queries                             | WAIT    | false
          242   | Table is in readonly mode                                 | WAIT    | true
          319   | Unknown status of insert                                  | WAIT    | true
          252   | Too many parts (3001)                                     | WAIT    | false
          252   | Too many parts (3001): while pushing to view d.v          | WAIT    | true
          252   | Too many partitions for single INSERT block               | SPLIT   | false
          241   | (total) memory limit exceeded                             | WAIT    | true
          241   | Query memory limit exceeded                               | SPLIT   | true
          241   | Memory limit (for query) exceeded                         | SPLIT   | true
          16    | No such column                                            | REFRESH | false
          44    | Cannot insert column, because it is MATERIALIZED          | REFRESH | false
          53    | Type mismatch                                             | REFRESH | false
          53    | Cannot convert: while executing 'FUNCTION in(x)'          | ISOLATE | true
          60    | Table d.t does not exist                                  | REFRESH | false
          60    | Target table 'd.x' of view 'd.t' doesn't exists           | REFRESH | true
          117   | Type of 'v' must be Int32: (while reading header)         | REFRESH | false
          117   | Unknown field found while parsing Native format           | REFRESH | false
          117   | Cannot parse JSON object (at row 3)                       | ISOLATE | false
          32    | Cannot parse: while executing 'FUNCTION toUInt64(s)'      | ISOLATE | true
          32    | EOF while receiving: while executing 'FUNCTION dictGet'   | WAIT    | true
          469   | Column values: s = 'while pushing to view'                | ISOLATE | false
          469   | Column values: s = 'x': while pushing to view v           | ISOLATE | true
          469   | Constraint `c` is violated at row 6                       | ISOLATE | false
          469   | Constraint `c` is violated. Insertion status: shard 2     | ISOLATE | true
          72    | Cannot parse number: while pushing to view d.v            | ISOLATE | true
          36    | Bad argument: while executing 'FUNCTION f(x)'             | ISOLATE | true
          36    | Bad value for a setting                                   | STOP    | true
          452   | Setting async_insert should not be changed                | STOP    | false
          497   | Not enough privileges                                     | STOP    | false
          497   | Not enough privileges: while pushing to view d.v          | STOP    | true
          516   | Authentication failed                                     | STOP    | false
          99999 | Something new: while executing 'FUNCTION f(x)'            | STOP    | true
          """)
  void anErrorIsJudgedByItsCodeAndText(
      int code, String text, Action action, boolean mayHaveLanded) {
    assertThat(ErrorClassifier.serverError(code, text))
        .isEqualTo(new Verdict(action, mayHaveLanded));
  }

  @ParameterizedTest
  @CsvSource({
    "200, WAIT, true", "300, STOP, false", "302, STOP, false", "401, STOP, false",
        "407, STOP, false",
    "408, WAIT, true", "413, SPLIT, false", "429, WAIT, true", "500, WAIT, true", "504, WAIT, true"
  })
  void aProxysReplyNeverBlamesARow(int status, Action action, boolean mayHaveLanded) {
    assertThat(ErrorClassifier.foreignReply(status)).isEqualTo(new Verdict(action, mayHaveLanded));
  }

  @Test
  void onlyARequestThatNeverLeftIsKnownNotToHaveLanded() {
    assertThat(ErrorClassifier.noReply(false)).isEqualTo(new Verdict(Action.WAIT, false));
    assertThat(ErrorClassifier.noReply(true)).isEqualTo(new Verdict(Action.WAIT, true));
  }
}
