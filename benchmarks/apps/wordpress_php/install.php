<?php
// Installs the site that stdin describes, and prints the URLs of its posts and pages.
$site = json_decode(file_get_contents('php://stdin'), true);
define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = '127.0.0.1';
require './wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

$admin = wp_install(
    $site['title'], $site['admin'], 'admin@example.invalid', true, '', $site['password'], $site['locale']
);
wp_set_current_user($admin['user_id']);
kses_remove_filters();
foreach (get_posts(['post_type' => ['post', 'page'], 'post_status' => 'any']) as $sample) {
    wp_delete_post($sample->ID, true);
}
update_option('show_avatars', 0);  // They come from gravatar.com.
update_option('default_pingback_flag', 0);
update_option('ping_sites', '');
// The widgets that a new site has: search, recent posts, recent comments, archives, categories.
$widgets = array_map(fn($number) => "block-$number", range(2, 6));
update_option('sidebars_widgets', ['sidebar-1' => $widgets, 'array_version' => 3]);
$wp_rewrite->set_permalink_structure('/%year%/%monthnum%/%postname%/');
create_initial_taxonomies();  // Again, for their rewrite rules.

$authors = [];
foreach ($site['authors'] as $login => $name) {
    $authors[$login] = wp_insert_user([
        'user_login' => $login, 'user_pass' => wp_generate_password(), 'display_name' => $name,
        'user_email' => "$login@example.invalid", 'role' => 'editor',
    ]);
}
wp_insert_user([
    'user_login' => $site['member'], 'user_pass' => $site['password'],
    'user_email' => "{$site['member']}@example.invalid", 'role' => 'subscriber',
]);

$menu = wp_create_nav_menu('Main');
set_theme_mod('nav_menu_locations', ['primary' => $menu]);
$navigation = '';
$urls = [];
foreach ($site['posts'] as $number => $entry) {
    $id = wp_insert_post(wp_slash($entry + [
        'post_status' => 'publish',
        'post_author' => $authors[$entry['author']],
        'post_category' => [wp_create_category($entry['category'])],
    ]));
    $urls[] = get_permalink($id);
    if ($entry['post_type'] == 'page') {
        // A classic theme shows the menu, and a block theme shows the navigation.
        wp_update_nav_menu_item($menu, 0, [
            'menu-item-type' => 'post_type', 'menu-item-object' => 'page',
            'menu-item-object-id' => $id, 'menu-item-status' => 'publish',
        ]);
        $link = ['label' => $entry['post_title'], 'type' => 'page', 'id' => $id, 'url' => end($urls)];
        $navigation .= get_comment_delimited_block_content('core/navigation-link', $link, '');
    } elseif ($number % 3 == 0) {
        $subject = mb_strtolower($entry['post_title']);
        $parent = 0;
        foreach (["Will there be a talk on $subject?", 'Yes, ask at the hut for the date.'] as $n => $text) {
            $parent = wp_insert_comment([
                'comment_post_ID' => $id, 'comment_parent' => $parent, 'comment_content' => $text,
                'comment_author' => 'Plot ' . ($number + 40 * $n + 1),
                'comment_date' => date('Y-m-d H:i:s', strtotime($entry['post_date']) + 3600 * ($n + 1)),
            ]);
        }
    }
}
wp_insert_post(wp_slash([
    'post_type' => 'wp_navigation', 'post_status' => 'publish', 'post_title' => 'Main',
    'post_content' => $navigation,
]));
delete_option('rewrite_rules');  // The first request builds them.
echo json_encode($urls);
