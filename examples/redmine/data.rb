# Fills Redmine with a made-up maintenance team.
require './config/environment'

Redmine::DefaultData::Loader.load('en')
Setting.login_required = '1'
Setting.notified_events = []
User.find_by!(login: 'admin').update!(password: SecureRandom.hex(12), must_change_passwd: false)

team = ['Sam Clerk', 'Ines Duarte', 'Karim Haddad', 'Lena Vogel', 'Oscar Lind'].map do |name|
  firstname, lastname = name.split
  user = User.new(firstname: firstname, lastname: lastname, mail: "#{firstname.downcase}@depot.example", language: 'en')
  user.login = firstname == 'Sam' ? 'agent' : firstname.downcase
  user.password = firstname == 'Sam' ? ENV.fetch('REDMINE_PASSWORD') : SecureRandom.hex(12)
  user.save!
  user
end
colleagues = team.drop(1)
User.current = colleagues.first

depot = Project.create!(name: 'Depot', identifier: 'depot', description: 'Upkeep of the warehouse and its machines.')
team.each { |user| Member.create!(project: depot, principal: user, roles: [Role.find_by!(name: 'Manager')]) }
spring = Version.create!(project: depot, name: 'Spring shutdown', description: 'Two days with no shipping.',
                         effective_date: Date.new(2031, 4, 14))

machines = ['Forklift', 'Conveyor', 'Dock door', 'Label printer', 'Cold room', 'Pallet wrapper']
troubles = ['makes a grinding noise', 'is due for inspection', 'stops without warning', 'needs a new sensor']
statuses = ['New', 'In Progress', 'New', 'Feedback', 'Closed']
troubles.product(machines).each_with_index do |(trouble, machine), n|
  issue = Issue.create!(
    project: depot, tracker: Tracker.sorted[n % 3], priority: IssuePriority.sorted[n * 3 % 4],
    subject: "#{machine} #{trouble}", description: "Noticed by the #{n.even? ? 'morning' : 'evening'} shift.",
    author: colleagues[n % 4], assigned_to: colleagues[(n + n / 4 + 1) % 4], fixed_version: (spring if n % 3 == 1),
    start_date: Date.new(2026, 3, 2) + n, due_date: Date.new(2031, 2, 3) + 2 * n
  )
  issue.reload.update!(status: IssueStatus.find_by!(name: statuses[n % 5]))
end

[[2, 1.5, 'Opened the gearbox'], [2, 2.25, 'Changed the belt'], [7, 3, 'Met the inspector'], [14, 0.75, 'Read the fault log']]
  .each_with_index do |(issue_id, hours, comment), n|
  TimeEntry.create!(project: depot, issue_id: issue_id, user: colleagues[n], author: colleagues[n], hours: hours,
                    comments: comment, spent_on: Date.new(2026, 5, 11) + n, activity: TimeEntryActivity.first)
end

{
  'Wiki' => "h1. Depot\n\nStart with [[Night_rounds]].",
  'Night_rounds' => "h1. Night rounds\n\n* Check the cold room\n* Lock the dock doors\n\nOn call: Karim Haddad"
}.each do |title, text|
  WikiPage.new(wiki: depot.reload.wiki, title: title).save_with_content(WikiContent.new(text: text, author: User.current))
end
