/** The writer for ClickHouse. Start at {@link io.cdcwriter.clickhouse.ClickHouseCdc}. */
@NullMarked
package io.cdcwriter.clickhouse;

import org.jspecify.annotations.NullMarked;
