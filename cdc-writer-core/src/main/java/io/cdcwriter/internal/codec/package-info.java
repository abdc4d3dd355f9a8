/**
 * ClickHouse's Native format, column by column. A value is stored exactly or refused with a reason;
 * docs/types.md lists what each type accepts.
 */
@NullMarked
package io.cdcwriter.internal.codec;

import org.jspecify.annotations.NullMarked;
