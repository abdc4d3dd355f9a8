/** What the writer stores about its tables, and truncates. */
@NullMarked
package io.cdcwriter.internal.state;

import org.jspecify.annotations.NullMarked;
