- name: Keep a scanner's drop folder
  hosts: all
  gather_facts: false
  vars:
    scans: /srv/scans
  tasks:
    - name: The folder exists, and its group may write in it
      ansible.builtin.file:
        path: "{{ scans }}/{{ scanner }}"
        state: directory
        mode: "2770"
