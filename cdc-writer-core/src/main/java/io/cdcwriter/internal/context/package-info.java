/** What the tables and audits of one writer share. */
@NullMarked
package io.cdcwriter.internal.context;

import org.jspecify.annotations.NullMarked;
