/** What callers of cdc-writer compile against. Start at {@link io.cdcwriter.CdcWriter}. */
@NullMarked
package io.cdcwriter;

import org.jspecify.annotations.NullMarked;
