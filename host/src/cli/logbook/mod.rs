mod pager;
mod rows;
mod status_bar;
#[cfg(test)]
mod tests;
mod viewer;
