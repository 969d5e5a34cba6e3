//! The solutions to the course's exercises, one module for each chapter.

mod compact;
mod fahrenheit;
mod neighbours;
mod row_sums;
mod running_total;
mod times_table;
mod two_slots;
